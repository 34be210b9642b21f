#include "notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

// Escaping can double a text, and a whole note must stay under PIPE_BUF to reach a pipe in one piece.
enum { TEXT_MAX = 1024, LINE_SIZE = 2 * TEXT_MAX + 64 };

int64_t note_number(const char *text) {
  size_t digits = strspn(text, "0123456789");
  if (digits == 0 || digits > 18 || text[digits] != '\0') return -1;
  int64_t number = 0;
  for (size_t i = 0; i < digits; i++) number = number * 10 + (text[i] - '0');
  return number;
}

// Kernel names come from the program and can hold any byte; only printable ASCII passes.
static char *append_text(char *end, const char *text, bool in_json) {
  for (size_t i = 0; text[i] && i < TEXT_MAX; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (in_json && (byte == '"' || byte == '\\')) *end++ = '\\';
    *end++ = byte >= ' ' && byte <= '~' ? (char)byte : '?';
  }
  return end;
}

static bool write_line(int descriptor, const char *line, const char *end) {
  ssize_t written;
  do {
    written = write(descriptor, line, end - line);
  } while (written < 0 && errno == EINTR);
  return written >= 0;
}

bool note_has_supervisor(void) { return getenv("HIPMATRIX_EVENT_FD") != NULL; }

void note_write(const char *event, const char *text) {
  char line[LINE_SIZE];
  const char *setting = getenv("HIPMATRIX_EVENT_FD");
  int64_t descriptor = setting ? note_number(setting) : -1;
  if (descriptor >= 0 && descriptor <= INT32_MAX) {
    char *end = stpcpy(stpcpy(stpcpy(line, "{\"event\":\""), event), "\",\"text\":\"");
    end = stpcpy(append_text(end, text, true), "\"}\n");
    if (write_line((int)descriptor, line, end)) return;
  }
  char *end = stpcpy(stpcpy(stpcpy(line, "hipmatrix: "), event), ": ");
  write_line(STDERR_FILENO, line, stpcpy(append_text(end, text, false), "\n"));
}

_Noreturn static void note_and_exit(const char *event, int status, const char *format, va_list arguments) {
  char text[TEXT_MAX] = "the virtual GPU ";
  size_t used = strlen(text);
  vsnprintf(text + used, sizeof text - used, format, arguments);
  note_write(event, text);
  _exit(status);
}

void note_skip(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  note_and_exit("skip", EXIT_SKIP, format, arguments);
}

void note_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  note_and_exit("error", EXIT_MODEL_ERROR, format, arguments);
}

static pthread_mutex_t history_lock = PTHREAD_MUTEX_INITIALIZER;
static struct said {
  struct said *next;
  char text[];
} * history;

AFTER_FORK { history_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

void note_provisional(const char *format, ...) {
  char text[TEXT_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  HOLD(&history_lock);
  for (const struct said *said = history; said; said = said->next) {
    if (strcmp(said->text, text) == 0) return;
  }
  note_write("provisional", text);
  struct said *said = malloc(sizeof *said + strlen(text) + 1);
  if (!said) return;
  strcpy(said->text, text);
  said->next = history;
  history = said;
}
