//! FileCheck, RUN lines and check generation.
