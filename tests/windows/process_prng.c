/* Rust's standard library seeds its hash tables with ProcessPrng, which Wine 8 lacks. RtlGenRandom does the same job. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T size) {
    return RtlGenRandom(buffer, (ULONG)size);
}
