// Runs a program's constructors as Microsoft's start-up code does, which Wine's leaves out.
typedef void (*constructor)(void);
__attribute__((section(".CRT$XCA"))) const constructor first_constructor = 0;
__attribute__((section(".CRT$XCZ"))) const constructor last_constructor = 0;

int mainCRTStartup(void);

int start_program(void) {
  for (const volatile constructor *next = &first_constructor; next < &last_constructor; next++) {
    if (*next) (*next)();
  }
  return mainCRTStartup();
}
