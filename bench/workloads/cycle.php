<?php

// Included again and again by includes.php. Leaves cycles for the garbage collector.

for ($i = 0; $i < 10; $i++) {
    $node = new stdClass();
    $node->self = $node;
}
return $i;
