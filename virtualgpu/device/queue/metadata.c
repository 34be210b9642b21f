// A code object's metadata is MessagePack:
//   {"amdhsa.kernels": [{".symbol": name, ".args": [{".offset": n, ".size": n, ".value_kind": kind}, ...]}, ...]}
#include "metadata.h"

// A cursor is the unread rest of the note. Anything malformed empties it, so that every loop over it ends.
struct cursor {
  const unsigned char *next;
  size_t left;
};

enum kind { MALFORMED, NUMBER, TEXT, ARRAY, MAP, OTHER };
struct item {
  enum kind kind;
  uint64_t value; // a number, the length of a text, or how many elements or pairs follow
  const char *text;
};

static struct item malformed(struct cursor *cursor) {
  cursor->left = 0;
  return (struct item){.kind = MALFORMED};
}

static void advance(struct cursor *cursor, size_t size) {
  cursor->next += size;
  cursor->left -= size;
}

static struct item with_value(struct cursor *cursor, enum kind kind, size_t width) {
  if (width > cursor->left) return malformed(cursor);
  struct item item = {.kind = kind};
  for (size_t i = 0; i < width; i++) item.value = item.value << 8 | cursor->next[i];
  advance(cursor, width);
  return item;
}

static struct item read_head(struct cursor *cursor) {
  if (cursor->left == 0) return malformed(cursor);
  unsigned tag = *cursor->next;
  advance(cursor, 1);
  if (tag <= 0x7f) return (struct item){.kind = NUMBER, .value = tag};
  if (tag <= 0x8f) return (struct item){.kind = MAP, .value = tag & 0x0f};
  if (tag <= 0x9f) return (struct item){.kind = ARRAY, .value = tag & 0x0f};
  if (tag <= 0xbf) return (struct item){.kind = TEXT, .value = tag & 0x1f};
  if (tag <= 0xc3 || tag >= 0xe0) return (struct item){.kind = OTHER};          // nil, booleans, small negatives
  if (tag <= 0xc6) return with_value(cursor, TEXT, 1u << (tag - 0xc4));         // binary
  if (tag <= 0xc9) return malformed(cursor);                                    // extensions
  if (tag <= 0xcb) return with_value(cursor, OTHER, 4u << (tag - 0xca));        // floats
  if (tag <= 0xd3) return with_value(cursor, NUMBER, 1u << ((tag - 0xcc) % 4)); // unsigned, then signed
  if (tag <= 0xd8) return malformed(cursor);                                    // extensions
  if (tag <= 0xdb) return with_value(cursor, TEXT, 1u << (tag - 0xd9));         // strings
  return with_value(cursor, tag <= 0xdd ? ARRAY : MAP, 2u << ((tag - 0xdc) % 2));
}

// read_item reads a scalar whole, and only the head of an array or map.
static struct item read_item(struct cursor *cursor) {
  struct item item = read_head(cursor);
  if (item.kind != TEXT) return item;
  if (item.value > cursor->left) return malformed(cursor);
  item.text = (const char *)cursor->next;
  advance(cursor, item.value);
  return item;
}

static void skip_value(struct cursor *cursor) {
  for (uint64_t pending = 1; pending > 0 && cursor->left > 0; pending--) {
    struct item item = read_item(cursor);
    if (item.kind == ARRAY) pending += item.value;
    if (item.kind == MAP) pending += 2 * item.value;
  }
}

static bool starts_with(struct item item, const char *prefix) {
  return item.kind == TEXT && item.value >= strlen(prefix) && memcmp(item.text, prefix, strlen(prefix)) == 0;
}

static bool equals(struct item item, const char *text) { return starts_with(item, text) && item.value == strlen(text); }

// member gives a cursor at the value that a map has for a key. It is empty if there is none.
static struct cursor member(struct cursor map, const char *key) {
  struct item head = read_item(&map);
  for (uint64_t i = 0; head.kind == MAP && i < head.value && map.left > 0; i++) {
    if (equals(read_item(&map), key)) return map;
    skip_value(&map);
  }
  return (struct cursor){0};
}

static struct item member_item(struct cursor map, const char *key) {
  struct cursor value = member(map, key);
  return read_item(&value);
}

static uint64_t enter_array(struct cursor *cursor) {
  struct item head = read_item(cursor);
  return head.kind == ARRAY ? head.value : 0;
}

static char letter_for(struct item kind, uint64_t size) {
  if (equals(kind, "global_buffer")) return 'p';
  if (!equals(kind, "by_value")) return '?';
  return size == 4 ? 'i' : size == 8 ? 'l' : size == 32 ? 'v' : '?';
}

static void read_parameters(struct cursor list, struct parameters *parameters) {
  struct parameters found = {0};
  size_t count = 0;
  for (uint64_t left = enter_array(&list); left > 0; left--, skip_value(&list)) {
    struct item kind = member_item(list, ".value_kind"), offset = member_item(list, ".offset");
    if (starts_with(kind, "hidden_")) continue;
    if (count == MAX_ARGUMENTS || offset.kind != NUMBER) return;
    found.offsets[count] = (uint32_t)offset.value;
    found.signature[count++] = letter_for(kind, member_item(list, ".size").value);
  }
  *parameters = found;
}

void metadata_parameters(const unsigned char *note, size_t size, const char *symbol, struct parameters *parameters) {
  struct cursor kernels = member((struct cursor){note, size}, "amdhsa.kernels");
  for (uint64_t left = enter_array(&kernels); left > 0 && kernels.left > 0; left--, skip_value(&kernels)) {
    if (equals(member_item(kernels, ".symbol"), symbol)) read_parameters(member(kernels, ".args"), parameters);
  }
}
