// The fork server. It speaks to the supervisor over a socket of packets on descriptor 3.
//
// It sends its own id once the libraries are loaded. From then on it keeps two spare processes, so that a case seldom
// waits for a fork or for Go to start. Each request holds an errand and two descriptors, for the output and the events.
// A spare takes it, and answers with its own id. It is the supervisor's own child, and it leaves the server's process
// group for one of its own, so it is like a process that the supervisor has started. At any trouble a process just ends.
//
// Of the functions that glibc moved in 2.32 to 2.34, this uses dlopen.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOCKET = 3, EVENTS = 3 }; // In a forked process, the events take the socket's place.

// In a forked process, this is its socket to the server.
static int to_server = -1;

struct pipes {
  int output, events;
};

static void demand(bool holds) {
  if (!holds) _exit(1);
}

// The first library is loaded as a case does it, and the others as the runtime does.
static void load(char **libraries) {
  for (char **library = libraries; *library; library++) {
    demand(dlopen(*library, library == libraries ? RTLD_NOW | RTLD_GLOBAL : RTLD_LAZY));
  }
  fflush(NULL);
}

static void answer(pid_t id) { demand(send(SOCKET, &id, sizeof id, MSG_NOSIGNAL) == sizeof id); }

// receive waits for a request, and returns the size of its errand.
static ssize_t receive(struct iovec errand, struct pipes *pipes) {
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *pipes)];
  struct msghdr request = {.msg_iov = &errand, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  ssize_t size = recvmsg(SOCKET, &request, 0);
  demand(size > 0 && !(request.msg_flags & (MSG_TRUNC | MSG_CTRUNC)));
  struct cmsghdr *rights = CMSG_FIRSTHDR(&request);
  demand(rights && rights->cmsg_len == CMSG_LEN(sizeof *pipes));
  memcpy(pipes, CMSG_DATA(rights), sizeof *pipes);
  return size;
}

// The server and a spare take turns over a pair of sockets. If one ends instead, the one that waits ends too.
static void give_turn(int turns) { (void)send(turns, "", 1, MSG_NOSIGNAL); }

static void await_turn(int turns) {
  char byte;
  demand(read(turns, &byte, 1) == 1);
}

// fork_server_take_errand is called once Go has started. In a spare, it waits for a request, lets the server make the
// next spare, and returns the errand's size. In a process that was started by itself, it returns 0.
ssize_t fork_server_take_errand(void *errand, size_t room) {
  if (to_server < 0) return 0;
  struct pipes pipes;
  ssize_t size = receive((struct iovec){errand, room}, &pipes);
  demand(setpgid(0, 0) == 0);
  answer(getpid());
  give_turn(to_server);
  close(to_server);
  demand(dup2(pipes.output, STDOUT_FILENO) >= 0 && dup2(pipes.output, STDERR_FILENO) >= 0);
  demand(dup2(pipes.events, EVENTS) >= 0);
  close(pipes.output);
  close(pipes.events);
  return size;
}

// fork_orphan reports whether it returns in the new process. A process in between ends at once, which hands the new
// one to the supervisor. It borrows the server's memory, since a second copy of all mappings would double the cost.
// On Linux it can call fork even so, because the server has no other thread and waits until it has ended.
static bool fork_orphan(void) {
  pid_t between = vfork();
  if (between == 0) {
    pid_t orphan = fork();
    if (orphan == 0) return true;
    _exit(orphan < 0);
  }
  int status;
  demand(between > 0 && waitpid(between, &status, 0) == between && status == 0);
  return false;
}

// make_spare returns the server's socket to a new spare. In the spare itself it returns -1.
static int make_spare(pid_t supervisor) {
  int turns[2];
  demand(socketpair(AF_UNIX, SOCK_STREAM, 0, turns) == 0);
  if (!fork_orphan()) {
    close(turns[1]);
    give_turn(turns[0]);
    return turns[0];
  }
  close(turns[0]);
  to_server = turns[1];
  await_turn(to_server); // The process in between has ended.
  demand(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == supervisor);
  return -1;
}

// serve returns in each spare, and never in the server.
static void serve(void) {
  pid_t supervisor = getppid();
  answer(getpid());
  struct pollfd spares[2] = {{.fd = -1, .events = POLLIN}, {.fd = -1, .events = POLLIN}};
  for (;;) {
    for (int i = 0; i < 2; i++) {
      if (spares[i].fd >= 0 && !spares[i].revents) continue; // It still waits for a request.
      if (spares[i].fd >= 0) {
        await_turn(spares[i].fd);
        close(spares[i].fd);
      }
      spares[i].fd = make_spare(supervisor);
      if (spares[i].fd < 0) {
        close(spares[1 - i].fd);
        return;
      }
    }
    demand(poll(spares, 2, -1) > 0);
  }
}

__attribute__((constructor)) static void serve_if_asked(int count, char **arguments) {
  if (count < 2 || strcmp(arguments[1], "fork-server") != 0) return;
  load(arguments + 2);
  serve();
}
