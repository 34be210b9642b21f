// A hipcc.exe that passes its arguments to the Linux script SCRIPT.
#include <stdio.h>
#include <windows.h>

int main(int count, char **arguments) {
  static char command[8192] = "sh '" SCRIPT "'";
  for (int i = 1; i < count; i++) sprintf(command + strlen(command), " '%s'", arguments[i]);
  int (*run_on_linux)(const char *) = (void *)GetProcAddress(LoadLibraryA("shell.dll"), "run_on_linux");
  return run_on_linux(strcat(command, " 2>&1"));
}
