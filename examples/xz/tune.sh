#!/bin/sh
# Finds the settings of xz that trade size against time, and writes them to front.csv.
# Interrupt it at any time: the same command resumes from space.log.csv.
#
# It compresses the machine code of /bin/sh; put your own file in its place.
# Further options go to `pyela solve`, as in: ./tune.sh --budget 500
exec pyela solve "$(dirname "$0")/space.toml" --budget 200 --timeout 60 --out front.csv --command \
    'xz --stdout {x86?--x86} --lzma2=preset={preset},mf={finder},nice={nice},lc={lc},pb={pb} /bin/sh' \
    "$@"
