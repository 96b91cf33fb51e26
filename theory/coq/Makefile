# `make` checks every proof (`make -j2` on two cores), and `make proofs/NAME.vo` one file with what it needs.
SOURCES := $(sort $(wildcard statements/*.v proofs/*.v))

all: Makefile.coq
	+@$(MAKE) --no-print-directory -f Makefile.coq

%.vo: Makefile.coq FORCE
	+@$(MAKE) --no-print-directory -f Makefile.coq $@

# The folders are prerequisites so that a file added or removed is noticed.
Makefile.coq: _CoqProject statements proofs
	@coq_makefile -f _CoqProject $(SOURCES) -o $@

clean: Makefile.coq
	+@$(MAKE) --no-print-directory -f Makefile.coq cleanall
	rm -f Makefile.coq Makefile.coq.conf

.PHONY: all clean FORCE
# Only the inner make runs in parallel, so that two goals never build one file at once.
.NOTPARALLEL:
