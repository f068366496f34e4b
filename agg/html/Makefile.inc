# $(HTML_EMBED) makes X.c from its prerequisites, as the string html_X.
HTML_EMBED = $(AM_V_GEN)$(MKDIR_P) $(@D) && LC_ALL=C $(AWK) \
	-v name=html_$(basename $(@F)) -f $^ >$@.new && mv $@.new $@

html_kit_modules = \
	agg/html/kit/dom.js \
	agg/html/kit/units.js \
	agg/html/kit/layout.js \
	agg/html/kit/axis.js \
	agg/html/kit/chart.js \
	agg/html/kit/save.js \
	agg/html/kit/time_chart.js \
	agg/html/kit/bars.js \
	agg/html/kit/table.js
html_job_modules = \
	agg/html/job/data.js \
	agg/html/job/table_views.js \
	agg/html/job/tables.js \
	agg/html/job/grid.js \
	agg/html/job/heat_grid.js \
	agg/html/job/code.js \
	agg/html/job/work.js \
	agg/html/job/verdict.js \
	agg/html/job/timeline.js \
	agg/html/job/heat_map.js \
	agg/html/job/bandwidth.js \
	agg/html/job/roofline.js \
	agg/html/job/gpus.js \
	agg/html/job/energy.js \
	agg/html/job/mpi.js \
	agg/html/job/sources.js \
	agg/html/job/main.js
html_styles = agg/html/kit/page.css agg/html/kit/chart.css

agg/html/kit_script.c: agg/html/embed.awk $(html_kit_modules)
	$(HTML_EMBED)
agg/html/job_script.c: agg/html/embed.awk $(html_job_modules)
	$(HTML_EMBED)
agg/html/compare_script.c: agg/html/embed.awk agg/html/compare/page.js
	$(HTML_EMBED)
agg/html/kit_style.c: agg/html/embed.awk $(html_styles)
	$(HTML_EMBED)

noinst_LTLIBRARIES += agg/libjobpage.la
agg_libjobpage_la_SOURCES = \
	agg/html/job/bands.c \
	agg/html/job/bandwidth.c \
	agg/html/job/code.c \
	agg/html/job/data.c agg/html/job/data.h \
	agg/html/job/findings.c \
	agg/html/job/groups.c \
	agg/html/job/heat_map.c \
	agg/html/job/job.c agg/html/job/job.h \
	agg/html/job/messages.c \
	agg/html/job/meters.c \
	agg/html/job/pack.c \
	agg/html/job/roofline.c \
	agg/html/job/rows.c agg/html/job/rows.h \
	agg/html/job/tables.c \
	agg/html/job/timeline.c
agg_libjobpage_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS)
nodist_agg_libjobpage_la_SOURCES = \
	agg/html/compare_script.c agg/html/job_script.c

noinst_LTLIBRARIES += agg/libhtml.la
agg_libhtml_la_SOURCES = \
	agg/html/page.c agg/html/page.h
nodist_agg_libhtml_la_SOURCES = agg/html/kit_script.c agg/html/kit_style.c
agg_libhtml_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS)
agg_libhtml_la_LIBADD = $(JANSSON_LIBS) -lm

CLEANFILES += $(nodist_agg_libjobpage_la_SOURCES) $(nodist_agg_libhtml_la_SOURCES)
EXTRA_DIST += agg/html/embed.awk agg/html/compare/page.js \
	$(html_job_modules) $(html_kit_modules) $(html_styles)
