"""Sources of video: files, folders of images, streams and cameras."""
