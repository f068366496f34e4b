# rpmbuild -tb joulemark-VERSION.tar.gz, with the tarball of `make dist`.
#
#   --define 'slurm_prefix /opt/slurm'  for a Slurm that comes from no package
#   --without slurm                     for no Slurm
%bcond_without slurm

%if %{with slurm}
# The header's number is 0xYYMMPP.
%global slurm_release %(set -- $(grep -s 'define SLURM_VERSION_NUMBER' %{?slurm_prefix}%{!?slurm_prefix:/usr}/include/slurm/slurm_version.h); printf %%d.%%02d $((${3:-0} >> 16)) $((${3:-0} >> 8 & 255)))
%global slurm_tag slurm%{slurm_release}
%global slurm_option --with-slurm%{?slurm_prefix:=%{slurm_prefix}}
%else
%global slurm_tag noslurm
%global slurm_option --without-slurm
%endif

# The preloaded library's wrappers are tuned for the ordinary way of linking.
%global _lto_cflags %{nil}
# Only libjoulemark is for others to link.
%global __provides_exclude_from ^%{_libdir}/(joulemark|slurm)/
%{!?python3_sitelib:%global python3_sitelib %{_prefix}/lib/python3/site-packages}

Name:           joulemark
Version:        0.1.0
Release:        1.%{slurm_tag}%{?dist}
Summary:        MPI-aware job profiler for Slurm
# The source names no copyright holder and states no licence.
License:        LicenseRef-Not-Stated
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  elfutils-devel
BuildRequires:  gcc
BuildRequires:  gcc-gfortran
BuildRequires:  hdf5-devel
BuildRequires:  inih-devel
BuildRequires:  jansson-devel
BuildRequires:  libacl-devel
BuildRequires:  libcsv-devel
BuildRequires:  libpfm-devel
BuildRequires:  make
BuildRequires:  pkgconf-pkg-config
BuildRequires:  python3-devel
BuildRequires:  sqlite-devel
BuildRequires:  zlib-devel
# It is opened at run time.
Requires:       libpfm
%if %{with slurm} && %{undefined slurm_prefix}
BuildRequires:  slurm-devel
Requires:       slurm >= %{slurm_release}
Conflicts:      slurm >= %{slurm_release}.999
%endif

%description
With --joulemark on srun, sbatch or salloc, a job leaves one HDF5 report that
says how much energy it used, where each rank's time and memory traffic went,
phase by phase, and what to change.

The package holds the commands, the collector, and the library for marking
phases. Its release names the release of Slurm that its plugin was built for.

%prep
%setup -q

%build
%configure %{slurm_option} --with-pythondir=%{python3_sitelib}
%make_build

%install
%make_install
find %{buildroot} -name '*.la' -delete
install -D -m 644 common/config/joulemark.conf %{buildroot}%{_sysconfdir}/joulemark.conf
install -D -t %{buildroot}%{_sysconfdir}/enroot/hooks.d \
    %{buildroot}%{_datadir}/joulemark/enroot/50-joulemark.sh
install -m 755 scripts/packaging/plugstack-link %{buildroot}%{_libexecdir}/joulemark

%check
make %{?_smp_mflags} check

%post
/sbin/ldconfig
%{_libexecdir}/joulemark/plugstack-link add

%preun
if [ "$1" = 0 ]; then
    %{_libexecdir}/joulemark/plugstack-link remove
fi

%postun -p /sbin/ldconfig

%files
%doc README.md docs/*.md docs/*.png
%config(noreplace) %{_sysconfdir}/joulemark.conf
%config(noreplace) %{_sysconfdir}/enroot/hooks.d/50-joulemark.sh
%{_bindir}/joulemark
%dir %{_libexecdir}/joulemark
%{_libexecdir}/joulemark/joulemark-collect
%{_libexecdir}/joulemark/joulemark-probe
%{_libexecdir}/joulemark/joulemark-symbols
%{_libexecdir}/joulemark/plugstack-link
# A user who could read the merge could trace it.
%attr(711,root,root) %{_libexecdir}/joulemark/joulemark-merge
%{_libdir}/joulemark/
%{_libdir}/libjoulemark.so*
%{_libdir}/pkgconfig/joulemark.pc
%if %{with slurm}
%{_libdir}/slurm/joulemark.so
%{_libexecdir}/joulemark/joulemark-slurm
%endif
%{_includedir}/joulemark.*
%{python3_sitelib}/joulemark/
%{_datadir}/bash-completion/completions/joulemark
%{_datadir}/joulemark/
%{_mandir}/man[157]/joulemark*
