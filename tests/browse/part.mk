# The tests of hpc-browse drive it in tmux.

PACKAGES += tmux ncurses-base
