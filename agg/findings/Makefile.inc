noinst_LTLIBRARIES += agg/libfindings.la
agg_libfindings_la_SOURCES = \
	agg/findings/code.c agg/findings/code.h \
	agg/findings/context.c agg/findings/context.h \
	agg/findings/finding.h \
	agg/findings/findings.c agg/findings/findings.h \
	agg/findings/rule_allocation.c \
	agg/findings/rule_binding.c \
	agg/findings/rule_failure.c \
	agg/findings/rule_gpus.c \
	agg/findings/rule_hang.c \
	agg/findings/rule_imbalance.c \
	agg/findings/rule_io.c \
	agg/findings/rule_memory.c \
	agg/findings/rule_messages.c \
	agg/findings/rule_request.c \
	agg/findings/rule_starvation.c \
	agg/findings/rule_threads.c \
	agg/findings/rules.h
