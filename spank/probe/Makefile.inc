if WITH_COLLECTOR
pkglibexec_PROGRAMS += spank/joulemark-probe
endif
spank_joulemark_probe_SOURCES = \
	include/jm/probe.h \
	spank/probe/capture.c \
	spank/probe/catalogue.c \
	spank/probe/hardware.c \
	spank/probe/jobs.c \
	spank/probe/kernels.c spank/probe/kernels.h \
	spank/probe/main.c \
	spank/probe/probe.h \
	spank/probe/program.c \
	spank/probe/rows.c \
	spank/probe/setup.c \
	spank/probe/trial.c \
	spank/probe/validate.c \
	spank/probe/validate_energy.c
spank_joulemark_probe_LDADD = spank/libcollector.la -lpthread
