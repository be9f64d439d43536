#!/bin/bash
# A Slurm job on CPU nodes.
# Usage: sbatch [--account=... --partition=...] cpu.sh PROGRAM [ARGUMENT...]
# Load the modules of samesum and its MPI first, and fit the counts below to the nodes.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --cpus-per-task=8
#SBATCH --time=00:30:00
set -eu
: "${1:?give the program to run}"

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1} OMP_PLACES=cores OMP_PROC_BIND=close
export SAMESUM_DEVICE=cpu

# Since Slurm 22.05, srun may not inherit --cpus-per-task.
launch=(srun --cpus-per-task="$OMP_NUM_THREADS" --cpu-bind=cores --kill-on-bad-exit)

# Each rank checks the cores that it will use, and any failure ends the job.
"${launch[@]}" samesum selftest --device "$SAMESUM_DEVICE"
"${launch[@]}" "$@"
