// A pdh.dll with the two counters of GPU memory, which Wine's lacks. The one whose name ends in GROWING gains
// 4.5 GiB for this process after its first reading. The other gains as much, but for another process.
#include <stdio.h>
#include <windows.h>

#include <pdhmsg.h>

#define EXPORT __declspec(dllexport) LONG WINAPI

// Wine's pdh.h lacks the arrays.
typedef HANDLE PDH_HQUERY, PDH_HCOUNTER;
enum { PDH_FMT_LARGE = 0x400 };
typedef struct {
  LPWSTR name;
  struct {
    DWORD status;
    LONGLONG largeValue;
  } value;
} PDH_FMT_COUNTERVALUE_ITEM_W;

struct counter {
  const wchar_t *path;
  int readings;
};

static struct counter counters[] = {
    {L"\\GPU Process Memory(*)\\Dedicated Usage"},
    {L"\\GPU Process Memory(*)\\Shared Usage"},
};

EXPORT PdhOpenQueryW(LPCWSTR source, DWORD_PTR data, PDH_HQUERY *query) { return *query = counters, ERROR_SUCCESS; }
EXPORT PdhCollectQueryData(PDH_HQUERY query) { return ERROR_SUCCESS; }
EXPORT PdhCloseQuery(PDH_HQUERY query) { return ERROR_SUCCESS; }

EXPORT PdhAddEnglishCounterW(PDH_HQUERY query, LPCWSTR path, DWORD_PTR data, PDH_HCOUNTER *handle) {
  for (int i = 0; i < 2; i++) {
    if (wcscmp(path, counters[i].path) == 0) return *handle = &counters[i], ERROR_SUCCESS;
  }
  return PDH_CSTATUS_NO_COUNTER;
}

EXPORT PdhGetFormattedCounterArrayW(PDH_HCOUNTER handle, DWORD format, DWORD *size, DWORD *count,
                                    PDH_FMT_COUNTERVALUE_ITEM_W *items) {
  enum { NAME_SIZE = 64, NEEDED = 2 * (sizeof *items + NAME_SIZE * sizeof(wchar_t)) };
  struct counter *counter = handle;
  if (format != PDH_FMT_LARGE) return PDH_INVALID_ARGUMENT;
  if (*size < NEEDED) return *size = NEEDED, PDH_MORE_DATA;
  *count = 2;
  for (int is_own = 0; is_own < 2; is_own++) {
    wchar_t *name = (wchar_t *)(items + 2) + is_own * NAME_SIZE;
    _snwprintf(name, NAME_SIZE, L"pid_%lu_luid_0x00000000_0x0000D3A2_phys_0", GetCurrentProcessId() * (is_own ? 1 : 10));
    BOOL grows = counter->readings > 0 && (wcsstr(counter->path, GROWING) != NULL) == is_own;
    items[is_own] = (PDH_FMT_COUNTERVALUE_ITEM_W){name, {.largeValue = (grows ? 4608LL : 1LL) << 20}};
  }
  counter->readings++;
  return ERROR_SUCCESS;
}
