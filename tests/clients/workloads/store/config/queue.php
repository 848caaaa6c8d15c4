<?php

return ['default' => 'db', 'connections' => ['db' => ['driver' => 'database', 'table' => 'jobs', 'queue' => 'mail']]];
