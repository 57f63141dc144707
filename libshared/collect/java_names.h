/* From names as the JVM holds them to names as people read them. */
#pragma once

#include "model/profile.h"

/* The JVM's modified UTF-8 spells a character beyond 16 bits as two halves; this joins them. */
string_id java_names_intern(struct profile *profile, struct text name);

/* A hidden class's name ends in its address, which differs in every run; this takes that off. */
struct text java_names_stable_class(struct text class_name);
