#!/usr/bin/env bash
# Stands in for the SDK's hipcc, for C alone. compiler.go sets its variables.
set -euo pipefail

tool() {
  "$LIBRARIES/ld-linux-x86-64.so.2" --library-path "$LIBRARIES:$SYSROOT/usr/lib/x86_64-linux-gnu:$LLVM/lib" \
    "$LLVM/bin/$1" "${@:2}"
}

compile() {
  tool clang -no-canonical-prefixes -fintegrated-cc1 --target=x86_64-pc-windows-msvc -D_UCRT -nostdlibinc \
    -resource-dir "$LLVM"/lib/clang/* -idirafter "$WINE_HEADERS/msvcrt" -idirafter "$WINE_HEADERS/windows" \
    -isystem "${HIP_HEADERS:-.}" -mno-stack-arg-probe "$@"
}

if [[ " $* " =~ \ (-c|-E|-fsyntax-only)\  ]]; then
  compile "$@"
  exit
fi

kind=(/entry:start_program /subsystem:console)
objects=()
while (($#)); do
  case $1 in
  -o) output=$2 && shift ;;
  -shared) kind=(/dll /noentry) ;;
  *.o) objects+=("$1") ;;
  esac
  shift
done
if [[ ${kind[0]} != /dll ]]; then
  compile -c "$(dirname "$0")/start.c" -o start.o
  objects+=(start.o)
fi
tool lld -flavor link /nodefaultlib "${kind[@]}" "/out:$output" "${objects[@]}" \
  "$WINE_LIBRARIES"/lib{ucrtbase,kernel32,ntdll}.a
