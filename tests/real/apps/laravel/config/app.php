<?php

// Sonde's provider is not listed: Laravel must discover it in vendor/.

return ['name' => 'shop', 'env' => 'production', 'key' => str_repeat('k', 32), 'cipher' => 'AES-256-CBC',
    'locale' => 'en', 'fallback_locale' => 'en', 'providers' => [
        ...Illuminate\Support\ServiceProvider::defaultProviders()->toArray(),
        Laravel\Octane\OctaneServiceProvider::class,
    ]];
