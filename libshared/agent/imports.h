/*
 * An agent that is loaded late does not stand in front of libc. It gets the same effect by
 * rewriting the import tables of the libraries that are there. Not signal-safe.
 */
#pragma once

void imports_redirect(void);
void imports_restore(void);
