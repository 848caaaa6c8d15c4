<?php

// Laravel's console with nothing but `serve`, for the project in the working directory.

declare(strict_types=1);

use Illuminate\Foundation\Application;
use Illuminate\Foundation\Console\ServeCommand;

require 'Illuminate/autoload.php';

$app = new Application(getcwd());
$console = new Illuminate\Console\Application($app, $app['events'], 'test');
$console->add(new ServeCommand());
exit($console->run());
