<?xml version="1.0" encoding="UTF-8"?>
<!-- No key bindings, so that every shortcut reaches the app, and no animation to wait for. -->
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <focus><focusNew>yes</focusNew></focus>
  <theme><animateIconify>no</animateIconify></theme>
  <desktops><number>1</number></desktops>
  <keyboard/>
  <mouse>
    <!-- Not for "Client": openbox would grab and replay each press, and loses some that come fast. -->
    <context name="Titlebar">
      <mousebind button="Left" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
    </context>
  </mouse>
</openbox_config>
