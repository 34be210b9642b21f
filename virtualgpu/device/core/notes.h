// Reports to whoever supervises the process what the model could not do, or had to decide for itself.
#pragma once

#include "base.h"

enum { EXIT_MODEL_ERROR = 70, EXIT_SKIP = 77 };

// note_skip ends the process because it needs something that is not modelled. The text follows "the virtual GPU ".
_Noreturn void note_skip(const char *format, ...) __attribute__((format(printf, 1, 2)));
// note_error ends the process because the model or its host has failed. The text follows "the virtual GPU ".
_Noreturn void note_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
// note_provisional says, once for each text, that the result may rest on a choice of the model.
void note_provisional(const char *format, ...) __attribute__((format(printf, 1, 2)));
// note_has_supervisor tells whether anyone reads the notes that mean something only beside a verdict.
bool note_has_supervisor(void);
// note_write sends one note. A signal handler may call it.
void note_write(const char *event, const char *text);

// note_number reads a decimal number, or gives -1. The C library's own functions for this need a new glibc.
int64_t note_number(const char *text);
