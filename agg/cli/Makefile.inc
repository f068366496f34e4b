noinst_LTLIBRARIES += agg/libview.la
agg_libview_la_SOURCES = \
	agg/view/cells.c agg/view/cells.h \
	agg/view/choose.c \
	agg/view/digits.c agg/view/digits.h \
	agg/view/order.c \
	agg/view/sheet.c agg/view/sheet.h \
	agg/view/table.h \
	agg/view/text.c agg/view/text.h \
	agg/view/value.c agg/view/value.h \
	agg/view/view.h \
	agg/view/write_csv.c \
	agg/view/write_json.c agg/view/json.h \
	agg/view/write_text.c
agg_libview_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS)
agg_libview_la_LIBADD = common/libcommon.la $(JANSSON_LIBS) -lm

merge_command_sources = \
	agg/cli/merge.c \
	agg/cli/common/command.c agg/cli/common/command.h \
	agg/cli/common/job_files.c agg/cli/common/job_files.h \
	agg/cli/common/operand.c agg/cli/common/operand.h \
	agg/cli/summary/energy_summary.c agg/cli/summary/energy_summary.h \
	agg/cli/summary/summary.c agg/cli/summary/summary.h \
	agg/cli/summary/summary_work.c agg/cli/summary/summary_work.h

bin_PROGRAMS += agg/joulemark
agg_joulemark_SOURCES = \
	$(merge_command_sources) \
	agg/cli/acct.c \
	agg/cli/archive.c \
	agg/cli/bandwidth.c \
	agg/cli/calls.c \
	agg/cli/counters.c \
	agg/cli/diff.c \
	agg/cli/doctor.c \
	agg/cli/energy.c \
	agg/cli/events.c \
	agg/cli/export.c \
	agg/cli/findings.c \
	agg/cli/html.c \
	agg/cli/main.c \
	agg/cli/nodes.c \
	agg/cli/peers.c \
	agg/cli/phases.c \
	agg/cli/ranks.c \
	agg/cli/run.c \
	agg/cli/show.c \
	agg/cli/site.c \
	agg/cli/sizes.c \
	agg/cli/steps.c \
	agg/cli/traffic.c \
	agg/cli/common/acct_fields.c agg/cli/common/acct_fields.h \
	agg/cli/common/acct_request.c agg/cli/common/acct_request.h \
	agg/cli/common/call_sums.c agg/cli/common/call_sums.h \
	agg/cli/common/energy_rows.c agg/cli/common/energy_rows.h \
	agg/cli/common/table_command.c agg/cli/common/table_command.h \
	agg/cli/common/opening.c agg/cli/common/opening.h \
	agg/cli/common/probe_rows.c agg/cli/common/probe_rows.h \
	agg/cli/common/selection.c agg/cli/common/selection.h \
	agg/cli/common/trace.c agg/cli/common/trace.h
command_libs = agg/libsite.la agg/libhtml.la agg/libanalysis.la \
	agg/libview.la agg/libreport.la
agg_joulemark_LDADD = $(command_libs) $(HDF5_LIBS)

# The collector runs this while srun waits. It does so as the job's user,
# outside the job's limits, and the kernel lets no user trace a program that
# they cannot read.
pkglibexec_PROGRAMS += agg/joulemark-merge
agg_joulemark_merge_SOURCES = agg/cli/merger.c $(merge_command_sources)
agg_joulemark_merge_LDADD = $(command_libs) $(HDF5_LIBS)

install-exec-hook:
	chmod 711 '$(DESTDIR)$(pkglibexecdir)/joulemark-merge'

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = agg/cli/completion/joulemark
