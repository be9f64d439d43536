#!/bin/bash
# A Slurm job on nodes with four NVIDIA GPUs, one for each rank.
# Usage: sbatch [--account=... --partition=...] nvidia.sh PROGRAM [ARGUMENT...]
# Load the modules of samesum and its MPI first, and fit the counts below to the nodes.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --time=00:30:00
set -eu
: "${1:?give the program to run}"

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1} OMP_PLACES=cores OMP_PROC_BIND=close
# Without MANDATORY, a target region whose image does not fit the GPU runs on the host, unnoticed.
export SAMESUM_DEVICE=gpu:local OMP_TARGET_OFFLOAD=MANDATORY
# CUDA then numbers the GPUs as Slurm does, which shows each rank its own in CUDA_VISIBLE_DEVICES.
export CUDA_DEVICE_ORDER=PCI_BUS_ID

# Since Slurm 22.05, srun may not inherit --cpus-per-task.
launch=(srun --cpus-per-task="$OMP_NUM_THREADS" --cpu-bind=cores --kill-on-bad-exit
    --gpus-per-task=1 --gpu-bind=single:1)

# Each rank checks the GPU that it will use, and any failure ends the job.
"${launch[@]}" samesum selftest --device "$SAMESUM_DEVICE"
"${launch[@]}" "$@"
