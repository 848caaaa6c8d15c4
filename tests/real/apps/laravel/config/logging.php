<?php

return ['default' => 'file', 'channels' => ['file' => ['driver' => 'single', 'path' => base_path('php.log')]]];
