<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-limn">
    <comment>limn fit</comment>
    <glob pattern="*.limn"/>
    <glob pattern="*.lmz"/>
  </mime-type>
</mime-info>
