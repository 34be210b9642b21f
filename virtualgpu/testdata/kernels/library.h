// The functions that are compared with the host's, of x and y between -8 and 8. F gives a name for the type in hand.
#pragma once

#define FUNCTIONS(_)                                                                                                   \
  _(F(sin)(x))                                                                                                         \
  _(F(cos)(x))                                                                                                         \
  _(F(exp)(x))                                                                                                         \
  _(F(log)(F(fabs)(y)))                                                                                                \
  _(F(pow)(F(fabs)(x), y))                                                                                             \
  _(F(tanh)(x))                                                                                                        \
  _(F(atan2)(x, y))                                                                                                    \
  _(F(erf)(y))                                                                                                         \
  _(F(cbrt)(x))                                                                                                        \
  _(F(hypot)(x, y))                                                                                                    \
  _(F(fmod)(x, y))                                                                                                     \
  _(F(sin)(x * 0x1p70f))

// The last one reduces a huge angle, which -ffast-math does not promise to do.
enum { FUNCTION_COUNT = 12 };
