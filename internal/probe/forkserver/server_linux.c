// The fork server. It speaks to the supervisor over a socket of packets on descriptor 3.
//
// It sends its own id once the libraries are loaded. Each request then holds an errand and two descriptors, for the
// output and the events, and is answered with the id of a new process. That process is the supervisor's own child
// and leads a process group, like one that the supervisor has started. At any trouble the server just ends.
//
// Of the functions that glibc moved in 2.32 to 2.34, this uses dlopen.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOCKET = 3, EVENTS = 3 }; // In a forked process, the events take the socket's place.

char fork_server_errand[16 << 10];
ssize_t fork_server_errand_size;

struct pipes {
  int output, events;
};

static void demand(bool holds) {
  if (!holds) _exit(1);
}

// The first library is loaded as a case does it, and the others as the runtime does.
static void load(char **libraries) {
  demand(dlopen(libraries[0], RTLD_NOW | RTLD_GLOBAL));
  for (char **library = libraries + 1; *library; library++) demand(dlopen(*library, RTLD_LAZY));
  fflush(NULL);
}

static void answer(pid_t id) { demand(send(SOCKET, &id, sizeof id, MSG_NOSIGNAL) == sizeof id); }

static struct pipes receive(void) {
  struct pipes pipes;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof pipes)];
  struct iovec errand = {fork_server_errand, sizeof fork_server_errand};
  struct msghdr request = {.msg_iov = &errand, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  fork_server_errand_size = recvmsg(SOCKET, &request, 0);
  demand(fork_server_errand_size > 0 && !(request.msg_flags & (MSG_TRUNC | MSG_CTRUNC)));
  struct cmsghdr *rights = CMSG_FIRSTHDR(&request);
  demand(rights && rights->cmsg_len == CMSG_LEN(sizeof pipes));
  memcpy(&pipes, CMSG_DATA(rights), sizeof pipes);
  return pipes;
}

// become_case waits until the supervisor has been told of this process, and then ties it to the supervisor.
static void become_case(pid_t supervisor, struct pipes pipes, int gate[2]) {
  char go;
  close(gate[1]);
  demand(read(gate[0], &go, 1) == 1);
  close(gate[0]);
  demand(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == supervisor);
  demand(dup2(pipes.output, STDOUT_FILENO) >= 0 && dup2(pipes.output, STDERR_FILENO) >= 0);
  demand(dup2(pipes.events, EVENTS) >= 0);
  close(pipes.output);
  close(pipes.events);
}

// fork_orphan is fork, but the process in between ends at once, which hands the new one to the supervisor.
// That process leaves the id in a page that it shares with the server.
static pid_t fork_orphan(volatile pid_t *shared) {
  pid_t between = fork();
  demand(between >= 0);
  if (between == 0) {
    pid_t orphan = fork();
    if (orphan == 0) return 0;
    *shared = orphan;
    _exit(orphan < 0 || setpgid(orphan, orphan) != 0);
  }
  int status;
  demand(waitpid(between, &status, 0) == between && status == 0);
  return *shared;
}

// serve returns in each forked process, and never in the server.
static void serve(void) {
  pid_t supervisor = getppid();
  pid_t *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  demand(shared != MAP_FAILED);
  answer(getpid());
  for (;;) {
    struct pipes pipes = receive();
    int gate[2];
    demand(pipe(gate) == 0);
    pid_t forked = fork_orphan(shared);
    if (forked == 0) {
      munmap(shared, sizeof *shared);
      become_case(supervisor, pipes, gate);
      return;
    }
    close(pipes.output);
    close(pipes.events);
    answer(forked);
    demand(write(gate[1], "", 1) == 1);
    close(gate[0]);
    close(gate[1]);
  }
}

__attribute__((constructor)) static void serve_if_asked(int count, char **arguments) {
  if (count < 3 || strcmp(arguments[1], "fork-server") != 0) return;
  load(arguments + 2);
  serve();
}
