<?php

// Prepended to a workload, so that Excimer samples all of it by wall time.

$GLOBALS['excimer'] = new ExcimerProfiler();
$GLOBALS['excimer']->setPeriod(1 / (float) getenv('EXCIMER_HZ'));
$GLOBALS['excimer']->setEventType(EXCIMER_REAL);
$GLOBALS['excimer']->start();
