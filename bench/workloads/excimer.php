<?php

// Goes before a program, so that Excimer samples all of it by wall time, and its stacks are added to a file.

(function (): void {
    $profiler = new ExcimerProfiler();
    $profiler->setPeriod(1 / (float) get_cfg_var('bench.hz'));
    $profiler->setEventType(EXCIMER_REAL);
    $profiler->start();
    register_shutdown_function(function () use ($profiler): void {
        $profiler->stop();
        file_put_contents(get_cfg_var('bench.output'), $profiler->getLog()->formatCollapsed(), FILE_APPEND);
    });
})();
