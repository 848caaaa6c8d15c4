PHP_ARG_ENABLE([sonde], [whether to enable Sonde],
  [AS_HELP_STRING([--enable-sonde], [Enable the Sonde profiler])], [yes])

PHP_ARG_ENABLE([sonde-debug-stats], [whether Sonde counts exactly],
  [AS_HELP_STRING([--enable-sonde-debug-stats],
    [Count every allocation and exception, to check the estimates (slower)])], [no], [no])

if test "$PHP_SONDE" != "no"; then
  dnl make/ext.mk has the same flags, and says why.
  sonde_flags="-std=gnu11 -D_GNU_SOURCE -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 -fvisibility=hidden -fno-plt"
  sonde_flags="$sonde_flags -fno-strict-aliasing"
  if test "$PHP_SONDE_DEBUG_STATS" != "no"; then
    sonde_flags="$sonde_flags -DSONDE_DEBUG_STATS"
  fi
  SONDE_SHARED_LIBADD="-pthread -lrt -ldl -Wl,-z,now"
  PHP_SUBST([SONDE_SHARED_LIBADD])

  sonde_sources=`cd "$abs_srcdir" && echo *.c clients/*.c engine/*.c probes/*.c recording/*.c retainers/*.c runtime/*.c settings/*.c`
  PHP_NEW_EXTENSION([sonde], [$sonde_sources], [yes], [], [$sonde_flags])
  PHP_ADD_BUILD_DIR([$ext_builddir/clients])
  PHP_ADD_BUILD_DIR([$ext_builddir/engine])
  PHP_ADD_BUILD_DIR([$ext_builddir/probes])
  PHP_ADD_BUILD_DIR([$ext_builddir/recording])
  PHP_ADD_BUILD_DIR([$ext_builddir/retainers])
  PHP_ADD_BUILD_DIR([$ext_builddir/runtime])
  PHP_ADD_BUILD_DIR([$ext_builddir/settings])
fi
