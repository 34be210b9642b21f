// Lets a Windows program run a Linux command and wait for it, which Wine itself cannot do. winegcc builds it.
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

int WINAPI run_on_linux(const char *command) {
  unsetenv("LD_PRELOAD");
  unsetenv("LD_LIBRARY_PATH");
  // Wine collects its children itself, so the status comes as the last byte of the output.
  static char line[16384], output[65536];
  snprintf(line, sizeof line, "%s && printf 0 || printf 1", command);
  FILE *pipe = popen(line, "r");
  DWORD length = pipe ? fread(output, 1, sizeof output, pipe) : 0, written;
  if (length == 0) return 1;
  WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), output, length - 1, &written, NULL);
  return output[length - 1] != '0';
}
