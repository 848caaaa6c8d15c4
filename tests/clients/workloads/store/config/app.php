<?php

return ['env' => 'production', 'providers' => [
    Illuminate\Bus\BusServiceProvider::class,
    Illuminate\Database\DatabaseServiceProvider::class,
    Illuminate\Filesystem\FilesystemServiceProvider::class,
    Illuminate\Queue\QueueServiceProvider::class,
    Illuminate\View\ViewServiceProvider::class,
]];
