#!/bin/sh
cd '/tmp/site' 2>/dev/null
export HIPMATRIX_CACHE='/tmp/site/cache'
exec '/tmp/site/bin/hipmatrix' slurm-job '/tmp/site/store/slurm/20261227-112209-iuzlcy/5.7.1-debian-on-virtual-gfx90a-6e94' >>'/tmp/site/store/slurm/20261227-112209-iuzlcy/5.7.1-debian-on-virtual-gfx90a-6e94/log' 2>&1
