/* Which CPU clock this kernel lets us use. */
#pragma once

#include "base/text.h"
#include "wire/shared.h"

bool clocks_find(struct text name, enum wire_clock *clock);
const char *clocks_name(enum wire_clock clock);

/* Changes the settings' clock to the nearest one that works, and tells the user what that costs. */
void clocks_settle(struct wire_settings *settings);
