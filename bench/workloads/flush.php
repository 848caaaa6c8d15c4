<?php

// Goes before a page, so that the writer's work for the last one is counted.

Sonde\flush();
