noinst_LTLIBRARIES += agg/libsupport.la
agg_libsupport_la_SOURCES = \
	agg/cli/support/acct_fields.c agg/cli/support/acct_fields.h \
	agg/cli/support/acct_request.c agg/cli/support/acct_request.h \
	agg/cli/support/call_sums.c agg/cli/support/call_sums.h \
	agg/cli/support/command.c agg/cli/support/command.h \
	agg/cli/support/energy_rows.c agg/cli/support/energy_rows.h \
	agg/cli/support/job_files.c agg/cli/support/job_files.h \
	agg/cli/support/job_id.c agg/cli/support/job_id.h \
	agg/cli/support/opening.c agg/cli/support/opening.h \
	agg/cli/support/operand.c agg/cli/support/operand.h \
	agg/cli/support/probe_rows.c agg/cli/support/probe_rows.h \
	agg/cli/support/saving.c agg/cli/support/saving.h \
	agg/cli/support/selection.c agg/cli/support/selection.h \
	agg/cli/support/stored_table.c agg/cli/support/stored_table.h \
	agg/cli/support/table_command.c agg/cli/support/table_command.h \
	agg/cli/support/work_unit.c agg/cli/support/work_unit.h \
	agg/cli/support/trace.c agg/cli/support/trace.h
agg_libsupport_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)

noinst_LTLIBRARIES += agg/libsummary.la
agg_libsummary_la_SOURCES = \
	agg/cli/summary/differences.c agg/cli/summary/differences.h \
	agg/cli/summary/energy_summary.c agg/cli/summary/energy_summary.h \
	agg/cli/summary/job_page.c agg/cli/summary/job_page.h \
	agg/cli/summary/site_pages.c agg/cli/summary/site_pages.h \
	agg/cli/summary/summary.c agg/cli/summary/summary.h \
	agg/cli/summary/summary_resources.c agg/cli/summary/summary_resources.h \
	agg/cli/summary/summary_functions.c \
	agg/cli/summary/summary_functions.h \
	agg/cli/summary/summary_work.c agg/cli/summary/summary_work.h
agg_libsummary_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)

bin_PROGRAMS += agg/joulemark
agg_joulemark_SOURCES = \
	agg/cli/acct.c \
	agg/cli/archive.c \
	agg/cli/bandwidth.c \
	agg/cli/calls.c \
	agg/cli/compare.c \
	agg/cli/counters.c \
	agg/cli/diff.c \
	agg/cli/doctor.c \
	agg/cli/energy.c \
	agg/cli/events.c \
	agg/cli/export.c \
	agg/cli/findings.c \
	agg/cli/gpus.c \
	agg/cli/functions.c \
	agg/cli/html.c \
	agg/cli/main.c \
	agg/cli/merge.c \
	agg/cli/nodes.c \
	agg/cli/peers.c \
	agg/cli/phases.c \
	agg/cli/ranks.c \
	agg/cli/roofline.c agg/cli/roofline.h \
	agg/cli/run.c \
	agg/cli/series.c \
	agg/cli/show.c \
	agg/cli/site.c \
	agg/cli/sizes.c \
	agg/cli/stacks.c \
	agg/cli/statement.c \
	agg/cli/steps.c \
	agg/cli/threads.c \
	agg/cli/traffic.c \
	agg/cli/writeback.c
agg_joulemark_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS)
agg_joulemark_LDADD = $(agg_libs)

# The collector runs this while srun waits. It does so as the job's user,
# outside the job's limits, and the kernel lets no user trace a program that
# they cannot read.
pkglibexec_PROGRAMS += agg/joulemark-merge
agg_joulemark_merge_SOURCES = agg/cli/merger.c agg/cli/merge.c
agg_joulemark_merge_LDADD = $(agg_libs)

install-exec-hook:
	chmod 711 '$(DESTDIR)$(pkglibexecdir)/joulemark-merge'

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = agg/cli/completion/joulemark
