pub(super) fn remove_kept(_: &std::path::Path, _: &super::run::Owner) {}
