// A wevtutil.exe whose System log always has a fresh reset of the display driver.
#include <stdio.h>

int main(void) {
  puts("<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System><Provider Name='Display'/>"
       "<EventID Qualifiers='0'>4101</EventID><TimeCreated SystemTime='2026-03-01T10:20:30.1234567Z'/></System>"
       "<EventData><Data>amduw23g</Data><Data></Data></EventData></Event>");
  return 0;
}
