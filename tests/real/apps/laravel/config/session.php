<?php

return ['driver' => 'array', 'lifetime' => 1, 'cookie' => 's', 'path' => '/', 'domain' => null, 'secure' => false];
