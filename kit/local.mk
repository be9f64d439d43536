# `make node-kit`: one archive that checks and measures a compute node.
