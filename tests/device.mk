# Tests of the device back end.
