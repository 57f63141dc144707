/* The files of render/web/, built into the program. */
#pragma once

#include "base/text.h"

/* The name is that of a file in the folder; any other is a bug, and aborts. */
struct text asset_named(struct text name);
