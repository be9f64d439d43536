#!/bin/bash
# A Slurm job on nodes with eight AMD devices, one for each rank. An MI250X counts as two.
# Usage: sbatch [--account=... --partition=...] amd.sh PROGRAM [ARGUMENT...]
# Load the modules of samesum and its MPI first, and fit the counts below to the nodes.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=7
#SBATCH --time=00:30:00
set -eu
: "${1:?give the program to run}"

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1} OMP_PLACES=cores OMP_PROC_BIND=close
# Without MANDATORY, a target region whose image does not fit the GPU runs on the host, unnoticed.
export SAMESUM_DEVICE=gpu:local OMP_TARGET_OFFLOAD=MANDATORY
# Slurm shows each rank its own device in ROCR_VISIBLE_DEVICES, which LLVM's runtime obeys.
# That runtime needs libhsa-runtime64.so on the loader's path: load the site's ROCm module too.

# Since Slurm 22.05, srun may not inherit --cpus-per-task.
launch=(srun --cpus-per-task="$OMP_NUM_THREADS" --cpu-bind=cores --kill-on-bad-exit
    --gpus-per-task=1 --gpu-bind=closest)

# Each rank checks the GPU that it will use, and any failure ends the job.
"${launch[@]}" samesum selftest --device "$SAMESUM_DEVICE"
"${launch[@]}" "$@"
