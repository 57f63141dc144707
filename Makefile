VERSION := 0.1.0
BUILD ?= build

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DPROF_VERSION='"$(VERSION)"' -Ilibshared
COMPILE := $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP
LIBRARIES := -Wl,--as-needed -ldw -lelf -liberty -lpcre2-8 -lyaml -lzstd -lz -lm -pthread

sources_in = $(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c'))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

# The tools

AGENT_ONLY := libshared/agent libshared/hotspot
LIBRARY_SOURCES := $(filter-out $(call sources_in,$(AGENT_ONLY)),$(call sources_in,libshared))
LIBRARY := $(BUILD)/obj/libprof.a
TOOLS := $(patsubst cmd/%,$(BUILD)/bin/%,$(wildcard cmd/prof-*))
AGENT := $(if $(wildcard libshared/agent),$(BUILD)/lib/libprofagent.so)

all: $(TOOLS) $(AGENT)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -c -o $@ $<

# The assembler embeds the web assets, and the compiler's dependency lists do not see that.
$(call objects_of,libshared/render/assets.c): $(wildcard libshared/render/web/*)

$(LIBRARY): $(call objects_of,$(LIBRARY_SOURCES))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/%: $$(call objects_of,$$(call sources_in,cmd/$$*)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

clean:
	rm -rf $(BUILD)

# The agent runs inside other people's programs, so it has its own flags: no sanitizer, nothing
# exported by default, and every symbol bound at load, since lazy binding is not signal-safe.

AGENT_SOURCES := $(call sources_in,$(AGENT_ONLY) libshared/sys libshared/wire libshared/unwind)
AGENT_FLAGS := -fPIC -fvisibility=hidden -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE -flto

$(BUILD)/agent-obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(AGENT_FLAGS) -c -o $@ $<

$(BUILD)/lib/libprofagent.so: $(patsubst %.c,$(BUILD)/agent-obj/%.o,$(AGENT_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(AGENT_FLAGS) -shared -Wl,-z,now,-z,nodelete,-z,noexecstack -o $@ $^

# Tests

.PHONY: check unit-tests manuals bench soak

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(call objects_of,$(UNIT_SUPPORT)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBRARIES)

unit-tests: $(UNIT_TESTS)

export BUILD

check: all unit-tests
	tests/run

# Rewrites man/ and completions/ from the tools' option tables.
manuals: all
	man/update

bench: all
	tests/bench/run

soak: all
	tests/soak

-include $(shell find $(wildcard $(BUILD)) /dev/null -name '*.d')
