noinst_LTLIBRARIES += agg/libview.la
agg_libview_la_SOURCES = \
	agg/view/cells.c agg/view/cells.h \
	agg/view/choose.c \
	agg/view/exact.c agg/view/exact.h \
	agg/view/json.h \
	agg/view/order.c \
	agg/view/report_cells.c agg/view/report_cells.h \
	agg/view/table.h \
	agg/view/text.c agg/view/text.h \
	agg/view/text_layout.c agg/view/text_layout.h \
	agg/view/value.c agg/view/value.h \
	agg/view/view.h \
	agg/view/write_csv.c \
	agg/view/write_json.c \
	agg/view/write_text.c
agg_libview_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)
agg_libview_la_LIBADD = $(JANSSON_LIBS) $(SQLITE_LIBS) -lm
