// Its compile command shows whether Reaxis has changed the flags of the project that uses it.

#include <reaxis/reaxis.h>

const char *version_of_reaxis() { return reaxis_version(); }
