noinst_LTLIBRARIES += agg/libreport.la
agg_libreport_la_SOURCES = \
	agg/report/columns.c agg/report/columns.h \
	agg/report/h5.c agg/report/h5.h \
	agg/report/meter_series.c agg/report/meter_series.h \
	agg/report/reader.c agg/report/reader.h \
	agg/report/schema.c agg/report/schema.h \
	agg/report/source.c agg/report/source.h \
	agg/report/writer.c agg/report/writer.h
agg_libreport_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS)
