<?php

// Takes uploads as Datadog's agent does, and keeps the last profile.

move_uploaded_file($_FILES['profile_pprof']['tmp_name'], (string) getenv('UPLOAD'));
