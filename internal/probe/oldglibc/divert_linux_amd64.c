// Each name gets a hidden definition, which the program's own calls find first,
// and which jumps to the original version in glibc.

#define ORIGINAL(name)                                           \
  __asm__(".symver original_" #name "," #name "@GLIBC_2.2.5\n"   \
          ".pushsection .text\n"                                 \
          ".globl " #name "\n"                                   \
          ".hidden " #name "\n"                                  \
          ".type " #name ",@function\n"                          \
          #name ": jmp original_" #name "@PLT\n"                 \
          ".popsection");

ORIGINAL(pthread_create)
ORIGINAL(pthread_detach)
ORIGINAL(pthread_sigmask)
ORIGINAL(pthread_getattr_np)
ORIGINAL(pthread_attr_getstack)
ORIGINAL(pthread_attr_getstacksize)
ORIGINAL(pthread_attr_setstacksize)
ORIGINAL(pthread_key_create)
ORIGINAL(pthread_setspecific)
ORIGINAL(pthread_getspecific)
ORIGINAL(dlopen)
ORIGINAL(dlsym)
ORIGINAL(dlerror)
ORIGINAL(dladdr)

typedef void (*initializer)(int, char **, char **);
extern initializer __init_array_start[] __attribute__((visibility("hidden")));
extern initializer __init_array_end[] __attribute__((visibility("hidden")));

// New start-up code leaves the program's constructors to glibc, and an old glibc
// leaves them to the program. Any glibc calls this in place of its own loop.
static void run_constructors(int count, char **arguments, char **environment) {
  for (initializer *f = __init_array_start; f < __init_array_end; f++) (*f)(count, arguments, environment);
}

__asm__(".symver original_start_main,__libc_start_main@GLIBC_2.2.5");
int original_start_main(void *, int, char **, initializer, void *, void *, void *);

__attribute__((visibility("hidden")))
int __libc_start_main(void *entry, int count, char **arguments, initializer init, void *fini, void *loader_fini, void *stack_end) {
  return original_start_main(entry, count, arguments, init ? init : run_constructors, fini, loader_fini, stack_end);
}
